-- SPDX-License-Identifier: GPL-2.0
-- For each line of input: build and walk a tree, then count and sort some words.
local function tree(depth)
	return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) }
end

local function size(node)
	return node[1] and 1 + size(node[1]) + size(node[2]) or 1
end

for _ in io.lines() do
	local counts, words = {}, {}
	for i = 1, 15000 do
		local word = string.format("%x", i * 2654435761 % 9973):gsub("%d", "n%0")
		counts[word] = (counts[word] or 0) + 1
	end
	for word in pairs(counts) do
		words[#words + 1] = word
	end
	table.sort(words, function(a, b) return a:reverse() < b:reverse() end)
	print(size(tree(14)), #words)
	io.flush()
end
