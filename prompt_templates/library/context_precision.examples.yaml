# Invented and model-labelled. `value` is the right measure, and `fails` the items that make it a fraction.
en:
  - {value: 1, input: {question: "When is breakfast?", context: [Breakfast is served from 7 to 10.]}}
  - {value: 0, input: {question: "When is breakfast?", context: [The car park has 40 spaces.]}}
  - {value: 0.5, input: {question: "How do I reset my password?", context: [Invoices are sent monthly., Choose Forgot password on the sign-in page.]}, fails: [Invoices are sent monthly.]}
zh:
  - {value: 1, input: {question: 早餐几点开始？, context: [早餐七点到十点供应。]}}
  - {value: 0, input: {question: 早餐几点开始？, context: [停车场有四十个车位。]}}
  - {value: 0.5, input: {question: 怎么重置密码？, context: [发票每月寄出。, 在登录页点击“忘记密码”。]}, fails: [发票每月寄出。]}
