"""The relation encoders and the entity encoder."""
