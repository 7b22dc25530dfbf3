# Data reaches a command by env or stdin, never by its text.
summary: Pack the workspace's notes into a dated archive
steps:
  - id: pack
    title: Pack the notes
    tool: shell
    args:
      command: find . -name '*.md' -print0 | tar -czvf "notes-$DAY.tar.gz" --null -T - | wc -l
      env: {DAY: "${{ today }}"}
result: "Notes in notes-${{ today }}.tar.gz: ${{ pack.stdout }}"
