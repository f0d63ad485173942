# Invented and model-labelled. `value` is the right measure, and `fails` the items that make it a fraction.
en:
  - {value: 1, input: {context: [Dogs may travel on a lead., Bicycles need a ticket.]}, ground_truth: {answer: You need a ticket for a bicycle.}}
  - {value: 0, input: {context: [Dogs may travel on a lead., Bicycles need a ticket.]}, ground_truth: {answer: Children under five travel free.}}
  - {value: 1, input: {context: "The pool is heated to 28 degrees."}, ground_truth: {answer: The pool is heated.}}
  - {value: 0.5, input: {context: "The pool is heated to 28 degrees."}, ground_truth: {answer: [The water is 28 degrees., The pool closes at 20.]}, fails: [The pool closes at 20.]}
zh:
  - {value: 1, input: {context: [宠物须系牵引绳。, 自行车需另购票。]}, ground_truth: {answer: 带自行车要买票。}}
  - {value: 0, input: {context: [宠物须系牵引绳。, 自行车需另购票。]}, ground_truth: {answer: 五岁以下儿童免票。}}
  - {value: 0.5, input: {context: 泳池水温二十八度。}, ground_truth: {answer: 水温二十八度。泳池八点关门。}, fails: [泳池八点关门。]}
