description: UCGS against other cost-sensitive trees. The costs of its bundled sets are made up.
datasets:
  - path: sklearn:breast_cancer  # class 0 is malignant
    costs:
      positive: 0
      FP: 20
      FN: 100
      TR: 100
      DF: 20
      tests:
        {mean radius: 1, mean texture: 1, mean perimeter: 1, mean area: 1, mean smoothness: 1,
         mean compactness: 1, mean concavity: 1, mean concave points: 1, mean symmetry: 1,
         mean fractal dimension: 1, radius error: 2, texture error: 2, perimeter error: 2,
         area error: 2, smoothness error: 2, compactness error: 2, concavity error: 2,
         concave points error: 2, symmetry error: 2, fractal dimension error: 2,
         worst radius: 3, worst texture: 3, worst perimeter: 3, worst area: 3,
         worst smoothness: 3, worst compactness: 3, worst concavity: 3, worst concave points: 3,
         worst symmetry: 3, worst fractal dimension: 3}
  - path: sklearn:wine
    costs:
      misclassification: {0: {1: 50, 2: 50}, 1: {0: 10, 2: 10}, 2: {0: 20, 1: 20}}
      tests:
        {alcohol: 1, malic_acid: 2, ash: 2, alcalinity_of_ash: 2, magnesium: 2,
         total_phenols: 2, flavanoids: 3, nonflavanoid_phenols: 2, proanthocyanins: 2,
         color_intensity: 1, hue: 1, od280/od315_of_diluted_wines: 2, proline: 4}
models: [c45_min_cost, ucgs, ucgs_pruned, eg2, cs_id3, idx, min_total_cost]
evaluation:
  folds: 10
  seed: 0
  metrics: [total_cost, misclassification_cost, test_cost, benefit_per_cost, accuracy, leaves]
