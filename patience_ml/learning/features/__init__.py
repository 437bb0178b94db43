"""Private: the models that are told hand-made features. scikit-learn trains them, and ONNX runs them."""
