description: C4.5 release 8 without pruning, as J48 -U runs it
criterion: {name: c45, min_rows: 2}
labeling: majority
pruning: [collapse]
splits: {cut_at: observed}
