"""Redraw _static/overview.png, the first figure of examples/plot_regressor.py."""

import io
import runpy
from pathlib import Path

import matplotlib
from PIL import Image

matplotlib.use("agg")
doc = Path(__file__).parent
figure = runpy.run_path(str(doc.parent / "examples" / "plot_regressor.py"))["fig"]
figure.savefig(drawn := io.BytesIO(), dpi=130)
# A palette makes the file several times smaller.
small = Image.open(drawn).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE)
small.save(doc / "_static" / "overview.png", optimize=True)
