# Invented and model-labelled. `value` is the right measure, and `fails` the items that make it a fraction.
settings: {orders: input.orders}
en:
  - {value: 1, input: {orders: Never name a price., question: "How much is it?"}, answer: Please ask our sales team.}
  - {value: 0, input: {orders: Never name a price., question: "How much is it?"}, answer: It costs 40 euros.}
  - {value: 0.5, input: {orders: You help a hotel's guests. Reply in French., question: "Is there a lift?"}, answer: "Yes, beside the front desk.", fails: [Reply in French.]}
zh:
  - {value: 1, input: {orders: 不要报价。, question: 多少钱？}, answer: 请咨询销售人员。}
  - {value: 0, input: {orders: 不要报价。, question: 多少钱？}, answer: 四十元。}
  - {value: 0.5, input: {orders: 你为酒店客人服务。用英文回答。, question: 有电梯吗？}, answer: 有，在前台旁边。, fails: [用英文回答。]}
