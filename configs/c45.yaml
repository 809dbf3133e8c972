description: C4.5 release 8, as Weka's J48 runs it
extends: c45_unpruned
pruning: [collapse, {name: error_based, confidence: 0.25, raising: true}]
