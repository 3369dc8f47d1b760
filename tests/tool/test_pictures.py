"""How values become colours, as Pillow reads them."""

import json

import numpy as np
from PIL import Image

from harness import ToolTest

PHOTO = np.arange(48, dtype=np.uint8).reshape(4, 4, 3) * 5


class Pictures(ToolTest):
    def picture(self, array, block="x", file="y.png", **options):
        spec = {"inputs": {"x": {}}, "steps": [{"map": block, "into": "y"}], "outputs": {"y": {"file": file} | options}}
        self.call("run", self.spec(json.dumps(spec)), *self.given(x=array))
        return np.asarray(Image.open(self.folder / file.format(1))).astype(int)

    def test_colours_within_the_usual_range_are_written_as_they_are(self):
        np.testing.assert_array_equal(self.picture(PHOTO, "x / 2"), PHOTO // 2)
        np.testing.assert_array_equal(self.picture(PHOTO, "x / 5 / 255.0"), PHOTO // 5)
        np.testing.assert_array_equal(self.picture(np.stack([PHOTO, PHOTO // 2]), "x / 2", "{}.png"), PHOTO // 4)

    def test_other_colours_are_stretched_and_a_range_is_obeyed(self):
        np.testing.assert_allclose(self.picture(PHOTO, "x - 1"), PHOTO * (255 / 235), atol=0.5)
        np.testing.assert_allclose(self.picture(PHOTO, "x / 5", range=[0, 51]), PHOTO, atol=0.5)

    def test_one_channel_is_stretched(self):
        gray = self.picture(np.array([[0.25, 0.5]]), colormap="gray")
        np.testing.assert_array_equal(gray, [[0, 255]])

    def test_nan_has_a_colour_that_no_value_has(self):
        values = np.append(np.linspace(-1, 1, 1000), np.nan)[None]
        for colormap in ("gray", "heat", "diverging"):
            colours = self.picture(values, colormap=colormap)[0]
            self.assertGreater(np.abs(colours[:-1] - colours[-1]).sum(axis=1).min(), 100, colormap)

    def test_diverging_is_centred_on_zero(self):
        even = self.picture(np.array([[-4, -1, 0, 4]]), colormap="diverging")
        np.testing.assert_array_equal(self.picture(np.array([[-1, 0, 4]]), colormap="diverging"), even[:, 1:])
        np.testing.assert_array_equal(self.picture(np.array([[0]]), colormap="diverging"), even[:, 2:3])
        self.assertGreater(even[0, 2].min(), 235)
