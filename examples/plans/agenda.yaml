# With a schedule, approving the plan saves it as a routine, which errand serve then runs.
summary: Write the day's agenda on weekday mornings
schedule: 30 7 * * 1-5
steps:
  - id: day
    title: Read the calendar
    tool: calendar_list
    args: {from: "${{ today }}", to: "${{ addDays(today, 1) }}"}
  - id: save
    title: Write the agenda
    tool: file_write
    args:
      path: agenda.md
      content: |
        # ${{ today }}
        ${{ day.events.map(e, '- ' + e.start + ' ' + e.summary).join('\n') }}
