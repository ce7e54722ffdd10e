"""The default method: a small recurrent network over words and history, blended with a linear model of the words."""
