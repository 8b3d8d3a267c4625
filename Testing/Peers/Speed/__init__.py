"""The comparison with SimpleITK, OpenCV and CuPy; see benchmark.py."""
