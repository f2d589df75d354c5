"""Encodes a renderer's frames in memory: H.264 and VP8 with PyAV, and GIF with Pillow.

Each library is imported on first use, because the window imports this module to list the formats.
"""

from collections.abc import Iterable, Mapping
from io import BytesIO

import numpy as np

from game.core.errors import ArenaError
from game.runtime.stderr import suppress_stderr
from game.video.renderer import VideoRenderer

_PALETTE_SAMPLE_COUNT = 6
_KEYFRAME_INTERVAL_SECONDS = 4
# OpenCV converts to limited-range BT.601. Without these tags, a player guesses from the size.
_COLOR_OPTIONS = {
    "colorspace": "smpte170m",
    "color_range": "tv",
    "color_primaries": "bt709",
    "color_trc": "iec61966-2-1",
}


def encode_gif(renderer: VideoRenderer, frame_indices: Iterable[int]) -> bytes:
    from PIL import Image

    def render_image(index: int) -> Image.Image:
        pixels = renderer.render_frame(index).get_buffer().raw
        return Image.frombytes("RGB", renderer.size, pixels, "raw", "BGRX")

    # A global palette prevents color flicker and reduces the file size.
    sample_indices = np.linspace(0, renderer.frame_count - 1, _PALETTE_SAMPLE_COUNT).astype(int)
    samples = np.vstack([np.asarray(render_image(index)) for index in sample_indices.tolist()])
    palette = Image.fromarray(samples).quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
    images = (
        render_image(index).quantize(palette=palette, dither=Image.Dither.NONE)
        for index in frame_indices
    )
    next(images).save(
        output := BytesIO(),
        "GIF",
        save_all=True,
        append_images=images,
        duration=1000 // renderer.frame_rate,
        loop=0,
    )
    return output.getvalue()


def encode_video(
    container_format: str,
    codec: str,
    codec_options: Mapping[str, str],
    renderer: VideoRenderer,
    frame_indices: Iterable[int],
) -> bytes:
    try:
        # Both libraries bundle FFmpeg, so macOS warns about duplicate classes that neither uses.
        with suppress_stderr():
            import av
            import cv2
    except ImportError as error:
        raise ArenaError(
            f"Video export needs a package that cannot be imported ({error}). Install Kiko Arena "
            "again, which adds PyAV and OpenCV, or export a GIF."
        ) from None
    cv2.setNumThreads(1)  # its thread pool costs more than it saves on one small frame
    (width, height), output = renderer.size, BytesIO()
    keyframe_interval = str(_KEYFRAME_INTERVAL_SECONDS * renderer.frame_rate)
    options = {**codec_options, **_COLOR_OPTIONS, "g": keyframe_interval}
    try:
        with av.open(output, "w", format=container_format) as container:
            stream = container.add_stream(
                codec, renderer.frame_rate, options, width=width, height=height, pix_fmt="yuv420p"
            )
            assert isinstance(stream, av.VideoStream)
            for index in frame_indices:
                if not renderer.is_rendered(index):
                    pixels = np.frombuffer(renderer.render_frame(index).get_buffer(), np.uint8)
                    # Three times as fast as FFmpeg's conversion, which would dominate the export.
                    planes = cv2.cvtColor(pixels.reshape(height, width, 4), cv2.COLOR_BGRA2YUV_I420)
                    frame = av.VideoFrame.from_numpy_buffer(planes.view(np.uint8), "yuv420p")
                    del pixels  # unlocks the surface
                frame.pts = index
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
    except (av.FFmpegError, av.codec.codec.UnknownCodecError) as error:
        raise ArenaError(f"This build of PyAV cannot encode {codec}: {error}. Try a GIF.") from None
    return output.getvalue()
