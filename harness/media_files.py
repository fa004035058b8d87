"""Pictures, videos and recordings, made on the spot. The same arguments give the same content."""

import io
from fractions import Fraction

import av
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageDraw, ImageFilter

pillow_heif.register_heif_opener()

MARK = (230, 20, 20)  # the colour of a scene's top left corner, and of no other corner
CAMERA = "Hubbub test camera"
LOCATION = "+35.6572+139.7454/"

# What a camera held that way would store.
_STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}
_SOUND_FORMATS = {
    "webm": ("webm", "libopus"),
    "ogg": ("ogg", "libopus"),
    "mp3": ("mp3", "libmp3lame"),
    "m4a": ("ipod", "aac"),
    "aac": ("adts", "aac"),
    "wav": ("wav", "pcm_s16le"),
    "flac": ("flac", "flac"),
    "caf": ("caf", "pcm_s16le"),
    "alac.caf": ("caf", "alac"),
    "ima4.caf": ("caf", "adpcm_ima_qt"),
    "aiff": ("aiff", "pcm_s16be"),
    "aifc": ("aiff", "pcm_f32be"),
    "adpcm.wav": ("wav", "adpcm_ima_wav"),
    "w64": ("w64", "pcm_s24le"),
    "au": ("au", "pcm_mulaw"),
    "wma": ("asf", "wmav2"),
    "3gp": ("3gp", "aac"),
    "wv": ("wv", "wavpack"),
    "mp2": ("mp2", "mp2"),
    "ac3": ("ac3", "ac3"),
    "ts": ("mpegts", "aac"),
}
_SAMPLE_RATE = 48000
_BT601 = 6  # the matrix by which PyAV converts from RGB


def scene(width=64, height=48, seed=0):
    """Like a photograph to an encoder: gradients, shapes, texture and grain."""
    random = np.random.default_rng(seed)
    image = Image.fromarray(random.integers(60, 200, (3, 4, 3), np.uint8))
    image = image.resize((min(width, 1600), min(height, 1600)), Image.Resampling.BICUBIC)
    draw = ImageDraw.Draw(image)
    for _ in range(min(120, 4 + max(image.size) // 12)):
        x, y, across, down = random.random(4) * (*image.size, image.width / 7, image.height / 7)
        shape = draw.ellipse if random.random() < 0.6 else draw.rectangle
        shape((x, y, x + across, y + down), tuple(random.integers(50, 210, 3).tolist()))
    image = image.filter(ImageFilter.BoxBlur(0.6)).resize((width, height), Image.Resampling.BILINEAR)
    texture = Image.fromarray(random.normal(0, 6, (128, 128)).astype(np.float32)).resize((512, 512), Image.BICUBIC)
    patch = (np.asarray(texture) + random.normal(0, 1.5, (512, 512))).round().astype(np.int8)
    grain = np.tile(patch, (height // 512 + 1, width // 512 + 1))[:height, :width, None]
    image = Image.fromarray(np.asarray(image) + grain.view(np.uint8))  # wraps round to a subtraction
    return _marked(image)


def _marked(image):
    image.paste(MARK, (0, 0, max(1, image.width // 5), max(1, image.height // 5)))
    return image


def is_upright(image):
    """Whether a picture or frame made from a scene has the mark in its top left corner."""
    pixel = image.convert("RGB").getpixel((image.width // 10, image.height // 10))
    return all(abs(got - wanted) < 25 for got, wanted in zip(pixel, MARK, strict=True))


def encoded(image, format, **settings):
    file = io.BytesIO()
    image.save(file, format, **settings)
    return file.getvalue()


def picture(width=64, height=48, format="JPEG", *, orientation=1, gps=False, seed=0):
    """`width` and `height` are as it is seen, upright. `format` is Pillow's name, or HEIC."""
    image, exif = scene(width, height, seed), Image.Exif()
    if orientation != 1:
        image = image.transpose(_STORED_AS[orientation])
        exif[ExifTags.Base.Orientation] = orientation
    if gps:
        exif[ExifTags.Base.Make] = CAMERA
        exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (35.0, 39.0, 26.03), 3: "E", 4: (139.0, 44.0, 43.5)}
    settings = {"exif": exif.tobytes()} if exif else {}
    if format in ("HEIC", "HEIF"):
        return encoded(image, "HEIF", quality=60, enc_params={"preset": "ultrafast"}, **settings)
    return encoded(image, format, **settings, **{} if format == "TIFF" else {"quality": 92})


def animation(width=64, height=48, format="GIF", *, frames=4, seed=0):
    first, *others = (scene(width, height, seed + index) for index in range(frames))
    return encoded(first, format, save_all=True, append_images=others, duration=80, loop=0)


class _Unseekable:
    """A muxer cannot go back to fill in lengths, just as in a browser's recorder."""

    def __init__(self):
        self.written = bytearray()

    def write(self, data):
        self.written += data
        return len(data)

    def getvalue(self):
        return bytes(self.written)


def video(
    seconds=1,
    width=160,
    height=120,
    *,
    rotation=0,
    audio=True,
    location=False,
    seed=0,
    format="mp4",
    rate=30,
    mirrored=False,
    pixel_aspect=None,
    live=False,
    codecs=None,
):
    """A pan across a scene. `width` and `height` are as stored; a player turns it `rotation` degrees anticlockwise.

    `live` writes it as a browser's recorder does, with no duration in the header. `codecs` names the encoders of the
    picture and the sound.
    """
    file, webm = _Unseekable() if live else io.BytesIO(), format == "webm"
    options = {"fflags": "+bitexact"}
    if live and not webm:
        options["movflags"] = "frag_keyframe+empty_moov+default_base_moof"
    with av.open(file, "w", format, container_options=options) as container:
        if location:
            container.metadata.update(location=LOCATION, comment=CAMERA)
        settings = (
            {"deadline": "realtime", "cpu-used": "8", "b": "1M"} if webm else {"preset": "ultrafast", "crf": "20"}
        )
        picture_codec, sound_codec = codecs or (("libvpx", "libopus") if webm else ("libx264", "aac"))
        stream = container.add_stream(picture_codec, rate, {"g": str(rate), **settings})
        stream.width, stream.height = width, height
        stream.pix_fmt = "yuv444p" if (width % 2 or height % 2) and not webm else "yuv420p"
        stream.codec_context.colorspace = _BT601
        if rotation or mirrored:
            stream.set_display_rotation(rotation, hflip=mirrored)
        if pixel_aspect:
            stream.codec_context.sample_aspect_ratio = Fraction(pixel_aspect)
        tone = _add_sound(container, sound_codec) if audio else None
        for index, image in enumerate(_pan(round(seconds * rate), width, height, rotation, mirrored, seed)):
            frame = av.VideoFrame.from_image(image)
            frame.pts = index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if tone:
            _sing(container, tone, seconds, seed)
    return file.getvalue()


def _pan(frames, width, height, rotation, mirrored, seed):
    if rotation % 180:
        width, height = height, width
    wide = scene(2 * width, height, seed).transpose(Image.Transpose.ROTATE_180)
    for index in range(frames):
        left = round(0.6 * width * index / frames)  # stops short of the wide scene's own mark
        image = _marked(wide.crop((left, 0, left + width, height)))
        if mirrored:
            image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        yield image.rotate(-rotation, expand=True) if rotation else image


def sound(seconds=1, format="webm", *, seed=0, live=False):
    """A tone that swells from silence. `format` is a key of `_SOUND_FORMATS`."""
    file, (muxer, codec) = _Unseekable() if live else io.BytesIO(), _SOUND_FORMATS[format]
    with av.open(file, "w", muxer, container_options={"fflags": "+bitexact"}) as container:
        container.metadata["title"] = CAMERA
        _sing(container, _add_sound(container, codec), seconds, seed)
    return file.getvalue()


def _add_sound(container, codec):
    stream = container.add_stream(codec, _SAMPLE_RATE, layout="mono")
    if codec == "wmav2":
        stream.bit_rate = 64000  # it has no default
    return stream


def _sing(container, stream, seconds, seed):
    times = np.arange(round(seconds * _SAMPLE_RATE)) / _SAMPLE_RATE
    samples = (26000 * times / seconds * np.sin(2 * np.pi * (440 + seed % 1000) * times)).astype(np.int16)
    for start in range(0, len(samples), 4800):
        frame = av.AudioFrame.from_ndarray(samples[None, start : start + 4800], "s16", "mono")
        frame.sample_rate, frame.pts = _SAMPLE_RATE, start
        container.mux(stream.encode(frame))
    container.mux(stream.encode())
