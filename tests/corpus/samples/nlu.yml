version: "3.1"
nlu:
- intent: yes
  examples: |
    - to [NYC](city) on [Monday](date:2027-01-04)
- intent: go
  examples:
  - text: |
      from [Ely]{"entity": "city", "role": "from", "value": "ely"}
    metadata: {sentiment: neutral}
- synonym: New York
  examples: |
    - nyc
- regex: code
  examples: |
    - \d{5}
