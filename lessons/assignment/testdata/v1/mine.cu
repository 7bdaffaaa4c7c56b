// TODO: write the kernel.
