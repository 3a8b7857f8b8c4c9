"""Usage: listing.py REPORT FUNCTION... Prints each one's source, with the calls of each line."""

import json
import re
import sys

with open(sys.argv[1]) as page:
    found = re.search(r'application/json">(.*?)</script>', page.read(), re.DOTALL)
assert found
data = json.loads(found[1])
names = [function["name"] for function in data["functions"]]
for name in sys.argv[2:]:
    function = data["functions"][names.index(name)]
    print(f"== {name}", function.get("sourceRemark", ""))
    for number, text in function.get("source", []):
        calls = [
            f"<{names[edge['callee']]} {own[1] if own[1:] else 'shared' if edge['lines'][1:] else edge['stats']['count']}>"
            for edge in data["edges"]
            for own in edge.get("lines", [])
            if edge["caller"] == names.index(name) and own[0] == number
        ]
        print(text.strip(), *calls)
print("== end")
