# Invented and model-labelled. `value` is the right measure, and `fails` the items that make it a fraction.
en:
  - {value: 1, input: {context: The bridge will be closed in May. Buses will run instead.}, answer: "The bridge shuts in May, with buses instead."}
  - {value: 0.5, input: {context: The bridge will be closed in May. Buses will run instead.}, answer: The bridge shuts in May., fails: [Buses will run instead.]}
  - {value: 0, input: {context: Profits fell by a tenth.}, answer: The firm published its report.}
zh:
  - {value: 1, input: {context: 大桥将于五月封闭。}, answer: 五月封桥。}
  - {value: 0, input: {context: 利润下降了一成。}, answer: 公司发布了年报。}
  - {value: 0.5, input: {context: 大桥将于五月封闭。届时改乘公交。}, answer: 五月封桥。, fails: [届时改乘公交。]}
