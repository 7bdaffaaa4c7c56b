// out[i] is the mean of in[i] and the element after it, which for the last is in[0].
void smooth(const float *in, float *out, int n);
