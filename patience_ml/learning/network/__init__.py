"""Private: the networks that are told only the cards. PyTorch trains them, and ONNX runs them."""
