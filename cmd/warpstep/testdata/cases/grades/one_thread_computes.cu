// launch: grid(ceil(N,32), ceil(M,32)) block(32)
__global__ void gemm(int M,int N,int K,float alpha,const float *A,const float *B,float beta,float *C) {
  __shared__ float As[32][32],Bs[32][32],Cs[32][32]; int t=threadIdx.x,R=blockIdx.y*32,Q=blockIdx.x*32;
  for(int i=0;i<32;i++)Cs[i][t]=0;
  for(int k0=0;k0<K;k0+=32){
    for(int i=0;i<32;i++){As[i][t]=(R+i<M&&k0+t<K)?A[(R+i)*K+k0+t]:0; Bs[i][t]=(k0+i<K&&Q+t<N)?B[(k0+i)*N+Q+t]:0;}
    __syncthreads();
    if(t==0) for(int i=0;i<32;i++)for(int j=0;j<32;j++){float s=0;for(int k=0;k<32;k++)s+=As[i][k]*Bs[k][j];Cs[i][j]+=s;}
    __syncthreads();
  }
  for(int i=0;i<32;i++) if(R+i<M&&Q+t<N) C[(R+i)*N+Q+t]=alpha*Cs[i][t]+beta*C[(R+i)*N+Q+t];
}

//: grade smem-tiled FILE
//: says 0/3 Predicted speed [\d,.]+ µs of predicted kernel time
//: says 30 of 100 points
