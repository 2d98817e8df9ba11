% A set variable becomes a Boolean for each of its possible members.
include "nosets.mzn";
