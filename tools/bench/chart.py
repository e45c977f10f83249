"""The suite's results as bars in plain SVG, in colours that suit a white page and a dark one."""

from collections.abc import Iterator
from html import escape

from tools.bench.runtimes import INGOT, RUNTIMES
from tools.bench.suite import Result
from tools.bench.timing import rounded

INK = "#768390"
COLOURS = dict(zip(RUNTIMES, ("#e8820c", "#3d7fd1", "#8c74c9", "#2f9e8f", "#8a939d"), strict=True))

TITLES_WIDTH = 180
PANEL_WIDTH = 330
LONGEST_BAR = 245
BAR_PITCH = 12
ROW_PITCH = BAR_PITCH * len(RUNTIMES) + 14
HEADER_HEIGHT = 84


def text(x: float, y: float, words: str, size: int = 13, style: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" font-size="{size}"{style}>{escape(words)}</text>'


def bar(x: float, y: float, width: float, runtime: str) -> str:
    return (
        f'<rect x="{x:g}" y="{y:g}" width="{width:.1f}" height="{BAR_PITCH - 2}" rx="2" '
        f'fill="{COLOURS[runtime]}"/>'
    )


def header(thread_counts: list[int]) -> Iterator[str]:
    bold = ' font-weight="bold"'
    yield text(TITLES_WIDTH, 18, "Speed, beside each model's fastest: longer is better", 15, bold)
    x = TITLES_WIDTH
    for runtime in RUNTIMES:
        yield bar(x, 33, 16, runtime)
        yield text(x + 21, 43, runtime)
        x += 44 + 8 * len(runtime)
    for panel, threads in enumerate(thread_counts):
        title = "1 thread" if threads == 1 else f"{threads} threads"
        yield text(TITLES_WIDTH + panel * PANEL_WIDTH, HEADER_HEIGHT - 10, title, 13, bold)


def bars(result: Result, threads: int, x: int, top: int) -> Iterator[str]:
    times = {name: ms.median for (name, count), ms in result.times.items() if count == threads}
    for place, runtime in enumerate(RUNTIMES):
        y = top + place * BAR_PITCH
        if runtime not in times:
            yield text(x, y + 9, f"{runtime} cannot run it", 10, ' font-style="italic"')
            continue
        width = LONGEST_BAR * min(times.values()) / times[runtime]
        style = f' font-weight="bold" fill="{COLOURS[INGOT]}"' if runtime == INGOT else ""
        yield bar(x, y, width, runtime)
        yield text(x + round(width) + 5, y + 9, f"{rounded(times[runtime])} ms", 11, style)


def draw(results: list[Result], thread_counts: list[int]) -> str:
    width = TITLES_WIDTH + PANEL_WIDTH * len(thread_counts)
    height = HEADER_HEIGHT + ROW_PITCH * len(results)
    shapes = list(header(thread_counts))
    for row, result in enumerate(results):
        top = HEADER_HEIGHT + row * ROW_PITCH
        middle = top + BAR_PITCH * len(RUNTIMES) // 2 + 3
        shapes.append(text(TITLES_WIDTH - 12, middle, result.case.title, 13, ' text-anchor="end"'))
        for panel, threads in enumerate(thread_counts):
            shapes += bars(result, threads, TITLES_WIDTH + panel * PANEL_WIDTH, top)
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img" font-family="Helvetica, Arial, sans-serif" '
        f'fill="{INK}">'
    )
    return "\n".join([opening, "<title>Ingot beside its peers</title>", *shapes, "</svg>\n"])
