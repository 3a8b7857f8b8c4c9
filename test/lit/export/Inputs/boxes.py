"""Prints a flame graph's boxes, as an XML parser sees them."""

import sys
from xml.etree import ElementTree

for group in ElementTree.parse(sys.stdin.buffer).iterfind("{*}g"):
    box = group.find("{*}rect").attrib
    label = "".join("".join(text.itertext()) for text in group.iterfind("{*}text"))
    tooltip = group.findtext("{*}title").replace("\n", " | ")
    print(f"x={box['x']} y={box['y']} width={box['width']} [{label}] {tooltip}")
