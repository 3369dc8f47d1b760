"""The values of ikra_type."""

NIL, UNION, RECORD, TUPLE = range(-4, 0)

# Those of the scalars count up from 0. NumPy, PyTorch, CuPy and JAX share these names.
DTYPE_NAMES = (
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float32", "float64", "float16", "bfloat16", "complex64", "complex128"),
)
BF16 = DTYPE_NAMES.index("bfloat16")
