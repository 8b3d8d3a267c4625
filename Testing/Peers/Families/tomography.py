"""Filtered backprojection beside scikit-image's iradon, on exact projections of the phantom."""

import numpy as np
from peer import Conformance

# Odd, so that both put the axis on a pixel.
SIDE, VIEWS = 129, 200
WINDOWS = {"ramp": "ramp", "shepp_logan": "shepp-logan", "cosine": "cosine", "hann": "hann"}


class Iradon(Conformance):
    def test_fbp_is_no_less_accurate(self) -> None:
        from skimage.transform import iradon

        scan = f"phantom_projections {VIEWS} size={SIDE},{SIDE}"
        sinogram = self.voxpipe.run(scan.split()).image.reshape(VIEWS, SIDE)
        # A voxel's true value is the phantom's mean over it.
        fine = self.voxpipe.run(["phantom", f"{7 * SIDE},{7 * SIDE}"]).image
        truth = fine.reshape(SIDE, 7, SIDE, 7).mean((1, 3))
        y, x = np.indices(truth.shape) - SIDE // 2
        seen = np.hypot(x, y) < SIDE // 2
        for window, theirs in WINDOWS.items():
            with self.subTest(window):
                ours = self.voxpipe.run(f"{scan} ! fbp window={window}".split()).image
                # Its y axis points to the first row.
                peer = iradon(sinogram.T.astype(float), filter_name=theirs)[::-1]
                errors = [np.sqrt(np.mean((image - truth)[seen] ** 2)) for image in (ours, peer)]
                self.assertLessEqual(errors[0], errors[1] * (1 + 1e-5))
                np.testing.assert_allclose(ours[seen], peer[seen], atol=5e-3)
