// A file in version 1 of the format. Every later vkrun must read it the same way.
// vkrun: -D N=1000 --small N=10 --require 'N % 2 == 0'
  //vkrun/1:	--grid ${(N + 255) / 256}x1x1 --arg "in=@my data.npy"
// vkrun is only mentioned here: this is prose.
module {} // vkrun: --grid 2
