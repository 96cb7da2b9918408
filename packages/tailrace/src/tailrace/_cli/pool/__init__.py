"""`--ray`: the pieces of a data set, run by a pool of Ray Data's actors."""
