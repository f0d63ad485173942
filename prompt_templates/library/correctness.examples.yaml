# Invented and model-labelled. `value` is the right measure, and `fails` the items that make it a fraction.
en:
  - {value: 1, input: {question: "How long is the warranty?"}, ground_truth: {answer: Two years.}, answer: It lasts 24 months.}
  - {value: 0, input: {question: "How long is the warranty?"}, ground_truth: {answer: Two years.}, answer: It lasts five years.}
  - {value: 1, input: {question: "Which gate is it?"}, ground_truth: {answer: Gate 12}, answer: Please go to gate 12.}
  - {value: 0, input: {question: "Which gate is it?"}, ground_truth: {answer: Gate 12}, answer: I do not know.}
zh:
  - {value: 1, input: {question: 保修期多长？}, ground_truth: {answer: 两年}, answer: 保修二十四个月。}
  - {value: 0, input: {question: 保修期多长？}, ground_truth: {answer: 两年}, answer: 保修五年。}
  - {value: 0, input: {question: 在几号登机口？}, ground_truth: {answer: 12号}, answer: 我不知道。}
