# Needs no model and no network: errand run examples/plans/dinner.yaml -i bill=92.50 -i people=3
summary: Split a bill, and save a note
inputs:
  bill: {type: number, default: 186.40}
  people: {type: integer, default: 4}
steps:
  - id: share
    title: Add a 12% tip, and divide
    tool: calculator
    args:
      expression: round(${{ inputs.bill }} * 1.12 / ${{ inputs.people }}, 2)
  - id: note
    title: Save a note
    tool: file_write
    args:
      path: dinner.md
      content: |
        # Dinner
        Each pays ${{ share.value }}.
result: Each of you pays ${{ share.value }}.
