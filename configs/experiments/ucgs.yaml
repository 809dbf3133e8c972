description: UCGS against other cost-sensitive trees. The costs here are made up, as examples.
datasets:
  - path: sklearn:breast_cancer  # class 0 is malignant
    costs:
      positive: 0
      FP: 20
      FN: 100
      TR: 100
      DF: 20
      tests: {worst radius: 3, worst perimeter: 3, worst area: 3, worst concave points: 5}
  - path: sklearn:wine
    costs:
      misclassification: {0: {1: 50, 2: 50}, 1: {0: 10, 2: 10}, 2: {0: 20, 1: 20}}
      tests: {proline: 4, flavanoids: 3, color_intensity: 1, alcohol: 1}
models: [c45_min_cost, ucgs, ucgs_pruned, eg2, cs_id3, idx, min_total_cost]
evaluation:
  folds: 10
  seed: 0
  metrics: [total_cost, misclassification_cost, test_cost, benefit_per_cost, accuracy, leaves]
