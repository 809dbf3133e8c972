description: The sum of dtw_mnb and dtw_cnb
extends: dtw_mnb
classifier: ova
