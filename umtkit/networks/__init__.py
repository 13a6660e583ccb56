"""The neural networks that translate: recurrent ones, Transformers and pretrained encoders."""
