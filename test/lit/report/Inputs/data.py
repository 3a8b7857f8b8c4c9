"""Usage: data.py REPORT EXPRESSION... Prints each expression, over the members of its data."""

import json
import re
import sys

with open(sys.argv[1]) as page:
    data = json.loads(
        re.search(r'application/json">(.*?)</script>', page.read(), re.DOTALL)[1]
    )
data["name"] = lambda fn: data["functions"][fn]["name"] if fn >= 0 else "(lumped)"
for expression in sys.argv[2:]:
    print(eval(expression, data))
