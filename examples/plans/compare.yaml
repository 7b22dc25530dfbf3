# Needs a model and the web: errand run examples/plans/compare.yaml -i "topic=e-bikes for hills"
summary: Search, read the first five results and compare them
inputs:
  topic: {description: What to compare, default: restaurants in Ghent}
steps:
  - {id: found, title: Search, tool: web_search, args: {query: "best ${{ inputs.topic }}"}}
  - id: pages
    title: Read each result
    tool: web_fetch
    for_each: ${{ found.results }}
    max_items: 5
    args: {url: "${{ item.url }}"}
    on_error: skip
  - id: table
    title: Compare
    tool: think
    args: {prompt: Make a comparison table with a source for each row, input: "${{ pages }}"}
  - {id: save, title: Save it, tool: file_write, args: {path: comparison.md, content: "${{ table.text }}"}}
result: ${{ table.text }}
