# Needs no model. README.md says how to run it.
summary: Ask several sources for a city's population, average their answers and remember that
inputs:
  library: {description: The address that the library printed, type: string}
  city: {default: Ghent}
steps:
  - {id: known, title: Recall what was found before, tool: memory_query, args: {query: "population ${{ inputs.city }}", type: finding}}
  - id: sources
    title: Read each source
    tool: web_fetch
    for_each: [census, almanac, archive]
    args: {url: "${{ inputs.library }}/${{ item }}?city=${{ urlEncode(inputs.city) }}"}
    timeout: 1s
    retries: 1
    on_error: skip
  - id: mean
    title: Average the figures
    tool: calculator
    args:
      expression: (${{ sources.map(s, extract(s.text, r'(\d+) inhabitants')).join(' + ') }}) / ${{ size(sources) }}
  - id: note
    title: Remember it
    tool: memory_store
    args: {key: "population of ${{ inputs.city }}", type: finding, value: "${{ mean.value }}"}
    within: ["user/population of *"]
result: >-
  ${{ inputs.city }} has about ${{ mean.value }} inhabitants, going by ${{ sources.map(s, s.item).join(' and ') }}.
  Earlier finding: ${{ default(known.results.filter(r, r.key == 'population of ' + inputs.city)[0].value, 'none') }}.
