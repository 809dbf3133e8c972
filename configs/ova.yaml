description: The sum of mnb and cnb
criterion: null
classifier: ova
