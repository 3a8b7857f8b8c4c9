-- Usage: lua lua_workload.lua ROUNDS
-- Indexes, searches and sorts a made-up text, as a script would.

local function make_words(count)
  local words = {}
  for i = 1, count do
    words[i] = string.format("%s_%d", string.rep(string.char(97 + i % 26), 1 + i % 5), i * 7919 % 3001)
  end
  return words
end

local function round()
  local text = table.concat(make_words(6000), " ")
  local counts = {}
  for word in text:gmatch("[%w_]+") do
    counts[word] = (counts[word] or 0) + 1
  end
  local rows = {}
  for word, count in pairs(counts) do
    rows[#rows + 1] = { word = word, count = count, length = #word }
  end
  table.sort(rows, function(a, b) return a.word < b.word end)
  local total = 0
  for _, row in ipairs(rows) do
    total = total + row.count * math.max(row.length, 4) + #row.word:upper()
  end
  return total + #text:gsub("%d+", tostring)
end

for _ = 1, tonumber(arg[1]) do
  assert(round() > 0)
end
