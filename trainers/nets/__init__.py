"""One architecture a file, and the layers that they share.

Inside a network a batch is time-major and flat: row `t * B + b` is step `t` of text `b` (the encoder packs
its rows). Shapes in comments use B for texts, T for steps, D for the embedding size, H for the hidden size
and C for classes.
"""
