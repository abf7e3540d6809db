"""Where ids become codes and times become integers. Later layers see nothing else."""
