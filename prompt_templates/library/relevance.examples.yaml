# Invented and model-labelled. `value` is the right measure, and `fails` the items that make it a fraction.
en:
  - {value: 1, input: {question: "When does the shop close?"}, answer: At six in the evening.}
  - {value: 0, input: {question: "When does the shop close?"}, answer: Our bread is baked fresh every day.}
  - {value: 1, input: {question: "Do you ship to Norway?"}, answer: "No, only within the EU."}
  - {value: 0, input: {question: "Do you ship to Norway?"}, answer: You can pay by card.}
zh:
  - {value: 1, input: {question: 几点关门？}, answer: 晚上六点。}
  - {value: 0, input: {question: 几点关门？}, answer: 我们的面包每天现烤。}
  - {value: 0, input: {question: 能寄到挪威吗？}, answer: 可以刷卡付款。}
