"""Public tables with known groups, as raw frames, for the benchmark of exploration."""

from functools import partial

from sklearn import datasets
from tables import frame


def public(name, label, drop="", **options):
    return partial(frame, name, label, drop.split(), **options)


def bundled(load):
    return partial(load, return_X_y=True, as_frame=True)


def crabs():
    X, species = frame("MASS/crabs", "sp", ["index"])
    return X.drop(columns="sex"), species + X["sex"].to_numpy()


#: The default index and its constants were chosen on these.
CHOSEN_ON = {
    "olive": public("dslabs/olive", "region", "area"),
    "crabs": crabs,
    "iris": bundled(datasets.load_iris),
    "wine": bundled(datasets.load_wine),
    "cancer": bundled(datasets.load_breast_cancer),
    "penguins": public("palmerpenguins/penguins", "species", "island"),
    "athletes": public("DAAG/ais", "sex", "sport"),
    "glass": public("MASS/fgl", "type"),
    "diabetes": public("heplots/Diabetes", "group"),
    "possum": public("DAAG/possum", "Pop", "case site"),
    "oils": public("modeldata/oils", "class"),
    "Auto": public("ISLR/Auto", "origin", "name"),
    "College": public("ISLR/College", "Private"),
    "Prestige": public("carData/Prestige", "type", "census"),
    "UN98": public("carData/UN98", "region"),
    "leaf shapes": public("DAAG/leafshape", "arch", "location latitude"),
    "Oslo": public("heplots/Oslo", "litho", "site XC YC"),
    "blue jays": public("Stat2Data/BlueJays", "KnownSex", "BirdID Sex"),
    "fast food": public("openintro/fastfood", "restaurant", "item salad"),
    "gasoline": public("AER/OECDGas", "country"),
    "Pima": public("MASS/Pima.te", "type"),
    "cells": public("modeldata/cells", "class", "case"),
    "scat": public("modeldata/scat", "Species", "Month Year Site Location"),
    "rice farms": public("plm/RiceFarms", "region", "id"),
    "tissues": public("dslabs/tissue_gene_expression", "y"),
    "mpg": public("ggplot2/mpg", "drv", "manufacturer model trans"),
    "digits": bundled(datasets.load_digits),
    "hawks": public(
        "Stat2Data/Hawks",
        "Species",
        "Month Day Year CaptureTime ReleaseTime BandNumber",
    ),
    "bodies": public("openintro/bdims", "sex"),
    "biopsy": public("MASS/biopsy", "class", "ID"),
    "pottery": public("heplots/Pottery2", "Region", "Site Kiln"),
    "leaves": public("modeldata/leaf_id_flavia", "species", "apex base shape"),
    "cars 1993": public("MASS/Cars93", "Type", "Manufacturer Model Make Cylinders"),
    "cars 1978": public("causaldata/auto", "foreign", "make"),
    "cereals": public("MASS/UScereal", "mfr"),
    "weather": public("mosaicData/Weather", "city", "date precip events"),
    "gapminder": public("gapminder/gapminder", "continent", "country"),
    "midwest": public("ggplot2/midwest", "inmetro", "PID county category"),
    "frogs": public("DAAG/frogs", "pres.abs"),
    "skulls": public("heplots/Skulls", "epoch"),
    "heads": public("heplots/FootHead", "group"),
    "cognition": public("heplots/NeuroCog", "Dx"),
    "Starbucks": public("openintro/starbucks", "type", "item"),
    "caterpillars": public("Stat2Data/Caterpillars", "Instar"),
    "airlines": public("AER/USAirlines", "firm"),
    "travel": public("AER/TravelMode", "mode", "individual"),
    "dengue": public("DAAG/dengue", "NoYes"),
    "Alzheimer": public("modeldata/ad_data", "Class"),
    "spam": public("DAAG/spam7", "yesno"),
    "batters": public("openintro/mlbbat10", "position", "name team"),
}

#: These played no part in that choice.
KEPT_BACK = {
    "nations": public("carData/UN", "group", "region"),
    "firms": public("AER/Grunfeld", "firm"),
    "trees": public("DAAG/biomass", "species", "fac26"),
    "production": public("Ecdat/Produc", "state"),
    "pupils": public("sem/HS.data", "school", "id"),
    "nests": public("Stat2Data/BirdNest", "Closed.", "Species Common Page Nesttype"),
    "departments": public("HistData/Guerry", "Region", "dept Department"),
    "weights": public("carData/Davis", "sex"),
    "painters": public("MASS/painters", "School"),
    "houses": public("modeldata/Sacramento", "type", "city zip"),
    "jobs": public("modeldata/hpc_data", "class"),
    "stroke": public("modeldata/ischemic_stroke", "stroke"),
    "speech": public("modeldata/pd_speech", "class"),
    "guns": public("AER/Guns", "law", "state"),
    "cigarettes": public("AER/CigarettesSW", "year", "state cpi"),
    "credit cards": public("AER/CreditCard", "card"),
    "fishing": public("Ecdat/Fishing", "mode"),
    "crime": public("plm/Crime", "region", "county"),
    "road tests": public("rpart/car.test.frame", "Type"),
    "prostate": public("rpart/stagec", "ploidy"),
    "rootstocks": public("heplots/RootStock", "rootstock"),
    "air": public("datasets/airquality", "Month"),
    "sleep": public("ggplot2/msleep", "vore", "name genus order"),
    "economies": public("stevedata/pwt_sample", "country", "isocode"),
}
