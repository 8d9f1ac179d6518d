"""Message passing over entities, for only those that a source reaches.

The reference is ``nn.EntityEncoder`` followed by ``nn.Decoder``, and tests hold the kernels to it.
"""
