# Turns each line into a C string and a comma. '?' is escaped against trigraphs.
s/[\\"?]/\\&/g
s/.*/"&\\n",/
