"""Build with ``sphinx-build -W doc doc/_build/html``. It needs no network."""

import re

import projection_pursuit

project = "projection_pursuit"
copyright = "the projection_pursuit developers"
version = release = projection_pursuit.__version__

extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.doctest",
    "matplotlib.sphinxext.plot_directive",
    "numpydoc",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_build", "_templates"]
templates_path = ["_templates"]
default_role = "literal"

autodoc_typehints = "none"
numpydoc_class_members_toctree = False
numpydoc_show_class_members = False

plot_formats = ["png"]
plot_html_show_formats = plot_html_show_source_link = False

sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "auto_examples",
    "within_subsection_order": "FileNameSortKey",
    "matplotlib_animations": True,
    "abort_on_example_error": True,
    "download_all_examples": False,
    "write_computation_times": False,
}

html_theme = "pydata_sphinx_theme"
html_title = f"{project} {release}"
html_show_sourcelink = False
html_theme_options = {"navigation_with_keys": False}
html_sidebars = {"index": [], "getting_started": []}


def before_numpydoc(app, what, name, obj, options, lines):
    for i, line in enumerate(lines):
        # In a shape such as (n_terms_,), the underscore would make a link.
        if "of shape" in line:
            lines[i] = re.sub(r"_(?=[,)])", r"\\_", line)
        # For a property, numpydoc would put its one line in place of the class's text.
        if line == "Attributes":
            lines[i : i + 2] = "Other Parameters", "-" * 16


def after_numpydoc(app, what, name, obj, options, lines):
    lines[:] = [line.replace(":Other Parameters:", ":Attributes:") for line in lines]


def setup(app):
    app.connect("autodoc-process-docstring", before_numpydoc, priority=400)
    app.connect("autodoc-process-docstring", after_numpydoc, priority=600)
