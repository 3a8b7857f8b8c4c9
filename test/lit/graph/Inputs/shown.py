"""Lays out the DOT on standard input, and prints what a reader of the SVG sees.

Fails if dot warns, if two nodes look alike, or with --limits if the picture is too large.
"""

import subprocess
import sys
from xml.etree import ElementTree

SVG = "{http://www.w3.org/2000/svg}"
TITLE = "{http://www.w3.org/1999/xlink}title"


def texts(elements):
    return [" ".join(element.text.split()) for element in elements]


def check_limits(svg, nodes):
    _, _, width, height = map(float, svg.get("viewBox").split())
    assert len(nodes) <= 60, f"{len(nodes)} nodes"
    assert width <= 2600 and width <= 2.5 * height, f"{width} x {height}"
    shrunk_to = float(svg[0].get("transform").removeprefix("scale(").split()[0])
    pixels = 14 * shrunk_to * 1600 / width
    assert pixels >= 9, f"at 1600 pixels wide, type is {pixels:.1f} pixels high"


def main():
    dot = subprocess.run(["dot", "-Tsvg"], capture_output=True, check=False)
    assert dot.returncode == 0 and not dot.stderr, dot.stderr
    svg = ElementTree.fromstring(dot.stdout)
    print("legend:", " | ".join(texts(svg[0].findall(SVG + "text"))))
    groups = {"node": [], "edge": []}
    for group in svg.iter(SVG + "g"):
        groups.get(group.get("class"), []).append(group)
    labels = {}
    for group in groups["node"]:
        lines = texts(group.iter(SVG + "text"))
        assert lines not in labels.values(), f"two nodes read {lines}"
        labels[group.findtext(SVG + "title")] = lines
    seen = []
    for kind, members in groups.items():
        for group in members:
            ends = [labels[end][0] for end in group.findtext(SVG + "title").split("->")]
            dashed = any(part.get("stroke-dasharray") for part in group.iter())
            head = f"{kind}{' dashed' * dashed}{' ' + ' -> '.join(ends) if ends[1:] else ''}"
            seen.append(f"{head}: {' | '.join(texts(group.iter(SVG + 'text')))}")
            link = group.find(f".//{SVG}a")
            if link is not None:
                seen.append("tooltip: " + link.get(TITLE).replace("\n", " | "))
    print("\n".join(seen))
    print(f"{len(groups['node'])} nodes, {len(groups['edge'])} edges")
    if "--limits" in sys.argv:
        check_limits(svg, groups["node"])


main()
