"""Predict, solve and study Patience (Aces Up) and No-Deal Solitaire.

The names in `__init__.pyi` are the whole public interface. Every module beneath this one is private, but `plot`.
"""

import os

import lazy_loader

# onnxruntime sends telemetry unless this is set before it is imported. Child processes inherit it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# A name is imported only when it is used, so that `--help` need not wait for NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
