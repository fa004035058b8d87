"""Draws the demo's pictures, film and tune, so that none has to be shipped."""

import io
import wave

import av
import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFilter

# The top of the sky, the horizon, the sun and the nearest hill.
LIGHTS = {
    "dawn": ("#6f7fd8", "#ffd0b0", "#fff6dc", "#2f3566"),
    "noon": ("#3d9be9", "#d9f3f4", "#ffffff", "#1c5a4c"),
    "dusk": ("#45307e", "#ff9566", "#ffe7a8", "#24163f"),
    "night": ("#090f2e", "#36558f", "#f2f4ff", "#060a1c"),
}
_SUPERSAMPLING = 2
_RIDGES = 5


def _jpeg(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=92)
    return file.getvalue()


def _scenery(light: str, seed: int, size: tuple[int, int]) -> Image.Image:
    top, horizon, sun, land = (np.array(ImageColor.getrgb(color)) for color in LIGHTS[light])
    random, width, height = np.random.default_rng(seed), size[0] * _SUPERSAMPLING, size[1] * _SUPERSAMPLING
    shore = int(height * 0.7)
    sky = top + (horizon - top) * np.linspace(0, 1.3, shore).clip(0, 1)[:, None, None]
    image = Image.fromarray(sky.astype(np.uint8)).resize((width, shore))
    pen = ImageDraw.Draw(image, "RGBA")
    for x, y in random.random((150 * (light == "night"), 2)):
        pen.circle((x * width, y * shore * 0.7), random.uniform(1, 3), "#ffffffc0")
    centre = random.uniform(0.25, 0.75) * width, shore * 0.42
    for ring in range(5):
        pen.circle(centre, min(width, height) * (0.07 + 0.035 * ring), (*sun.tolist(), 22 if ring else 255))
    across = np.linspace(0, 1, 240)
    for ridge in range(_RIDGES):
        waves = np.sum([np.sin(across * 5 * 1.9**k + random.uniform(0, 7)) / 2**k for k in range(5)], axis=0)
        line = shore * (0.58 + 0.09 * ridge + waves * (0.07 - 0.012 * ridge))
        color = horizon + (land - horizon) * (ridge + 1.2) / (_RIDGES + 0.2)
        pen.polygon([(0, shore), *zip(across * width, line, strict=True), (width, shore)], tuple(map(int, color)))
    water = image.transpose(Image.Transpose.FLIP_TOP_BOTTOM).resize((width // 8, (height - shore) // 2))
    scene = Image.new("RGB", (width, height))
    scene.paste(image)
    scene.paste(water.filter(ImageFilter.GaussianBlur(3)).resize((width, height - shore)), (0, shore))
    return scene.reduce(_SUPERSAMPLING)


def landscape(light: str, seed: int, size: tuple[int, int] = (960, 640)) -> bytes:
    return _jpeg(_scenery(light, seed, size))


def portrait(fur: str, backdrop: str, ear_length: int) -> bytes:
    image = Image.new("RGB", (600, 600), backdrop)
    pen = ImageDraw.Draw(image)
    for x in (185, 415):
        pen.ellipse((x - 62, 215 - ear_length, x + 62, 290), fur)
        pen.ellipse((x - 32, 245 - ear_length, x + 32, 270), "#f6c6c0")
    pen.ellipse((105, 185, 495, 540), fur)
    pen.ellipse((200, 355, 400, 505), "#fff6ec")
    for x in (220, 380):
        pen.circle((x, 335), 21, "#26202b")
        pen.circle((x + 7, 327), 7, "white")
    pen.ellipse((270, 378, 330, 420), "#26202b")
    pen.arc((255, 400, 345, 465), 30, 150, "#26202b", 9)
    return _jpeg(image.reduce(_SUPERSAMPLING))


def film(light: str, seed: int) -> bytes:
    """A slow pan across a landscape."""
    scene, file = _scenery(light, seed, (600, 640)), io.BytesIO()
    with av.open(file, "w", "mp4") as container:
        stream = container.add_stream("h264", 24, {"preset": "ultrafast"})
        stream.width, stream.height = 360, 640
        for left in range(0, 192, 2):
            view = np.asarray(scene.crop((left, 0, left + 360, 640)))
            container.mux(stream.encode(av.VideoFrame.from_ndarray(view, "rgb24")))
        container.mux(stream.encode())
    return file.getvalue()


def tune() -> bytes:
    rate, file = 16_000, io.BytesIO()
    notes = []
    for step, beats in ((0, 1), (4, 1), (7, 2), (9, 1), (7, 1), (4, 2), (2, 1), (4, 1), (0, 4)):
        times = np.arange(int(rate * 0.35 * beats)) / rate
        notes.append(np.sin(2 * np.pi * 523 * 2 ** (step / 12) * times) * np.exp(-3 * times) * (times * 60).clip(0, 1))
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, rate, 0, "NONE", ""))
        sound.writeframes((np.concatenate(notes) * 12_000).astype("<i2").tobytes())
    return file.getvalue()
