# Invented and model-labelled. `value` is the right measure, and `fails` the items that make it a fraction.
en:
  - {value: 1, input: {context: "The museum opens at 9 and closes at 17. Entry is free on Sundays."}, answer: You pay nothing on Sundays.}
  - {value: 0.5, input: {context: "The museum opens at 9 and closes at 17. Entry is free on Sundays."}, answer: It opens at 9. It has a rooftop cafe., fails: [It has a rooftop cafe.]}
  - {value: 1, input: {context: "The ferry takes 40 minutes and carries no cars."}, answer: Cars cannot go on the ferry.}
  - {value: 0, input: {context: "The ferry takes 40 minutes and carries no cars."}, answer: The ferry takes 15 minutes.}
zh:
  - {value: 1, input: {context: 博物馆九点开门，周日免费。}, answer: 周日参观不用花钱。}
  - {value: 0, input: {context: 博物馆九点开门，周日免费。}, answer: 博物馆顶楼有咖啡厅。}
  - {value: 0.5, input: {context: 渡轮全程四十分钟，不载汽车。}, answer: 汽车不能上船。全程十五分钟。, fails: [全程十五分钟。]}
