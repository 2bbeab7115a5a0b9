"""The cables against their plan, and a worklist of what to mend."""
