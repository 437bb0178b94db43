"""A model and its calibration as one ONNX file that needs nothing of ours."""
