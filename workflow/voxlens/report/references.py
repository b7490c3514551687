"""The works that the methods text may cite, by the words that cite them."""

REFERENCES = {
    "Abraham et al. 2014": (
        "Abraham A, Pedregosa F, Eickenberg M, Gervais P, Mueller A, Kossaifi J, Gramfort A, Thirion B, Varoquaux G "
        "(2014). Machine learning for neuroimaging with scikit-learn. Frontiers in Neuroinformatics 8, 14. "
        "doi:10.3389/fninf.2014.00014"
    ),
    "Aronow et al. 2015": (
        "Aronow PM, Samii C, Assenova VA (2015). Cluster-robust variance estimation for dyadic data. Political "
        "Analysis 23, 564–577."
    ),
    "Chen et al. 2015": (
        "Chen PH, Chen J, Yeshurun Y, Hasson U, Haxby JV, Ramadge PJ (2015). A reduced-dimension fMRI shared response "
        "model. Advances in Neural Information Processing Systems 28, 460–468."
    ),
    "Diedrichsen et al. 2021": (
        "Diedrichsen J, Berlot E, Mur M, Schütt HH, Shahbazi M, Kriegeskorte N (2021). Comparing representational "
        "geometries using whitened unbiased-distance-matrix similarity. Neurons, Behavior, Data analysis, and Theory "
        "5(3), 1–31. doi:10.51628/001c.27664"
    ),
    "Haxby et al. 2001": (
        "Haxby JV, Gobbini MI, Furey ML, Ishai A, Schouten JL, Pietrini P (2001). Distributed and overlapping "
        "representations of faces and objects in ventral temporal cortex. Science 293, 2425–2430. "
        "doi:10.1126/science.1063736"
    ),
    "Holm 1979": (
        "Holm S (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of Statistics 6, "
        "65–70."
    ),
    "Kriegeskorte et al. 2006": (
        "Kriegeskorte N, Goebel R, Bandettini P (2006). Information-based functional brain mapping. Proceedings of the "
        "National Academy of Sciences 103, 3863–3868. doi:10.1073/pnas.0600244103"
    ),
    "Ledoit and Wolf 2004": (
        "Ledoit O, Wolf M (2004). A well-conditioned estimator for large-dimensional covariance matrices. Journal of "
        "Multivariate Analysis 88, 365–411. doi:10.1016/S0047-259X(03)00096-4"
    ),
    "Legendre and Anderson 1999": (
        "Legendre P, Anderson MJ (1999). Distance-based redundancy analysis: testing multispecies responses in "
        "multifactorial ecological experiments. Ecological Monographs 69, 1–24. "
        "doi:10.1890/0012-9615(1999)069[0001:DBRATM]2.0.CO;2"
    ),
    "Liu et al. 2007": (
        "Liu D, Lin X, Ghosh D (2007). Semiparametric regression of multidimensional genetic pathway data: "
        "least-squares kernel machines and linear mixed models. Biometrics 63, 1079–1088. "
        "doi:10.1111/j.1541-0420.2007.00799.x"
    ),
    "Lowe 2004": (
        "Lowe DG (2004). Distinctive image features from scale-invariant keypoints. International Journal of Computer "
        "Vision 60, 91–110. doi:10.1023/B:VISI.0000029664.99615.94"
    ),
    "Mitchell et al. 2008": (
        "Mitchell TM, Shinkareva SV, Carlson A, Chang KM, Malave VL, Mason RA, Just MA (2008). Predicting human brain "
        "activity associated with the meanings of nouns. Science 320, 1191–1195. doi:10.1126/science.1152876"
    ),
    "Mölder et al. 2021": (
        "Mölder F, Jablonski KP, Letcher B, Hall MB, Tomkins-Tinch CH, Sochat V, Forster J, Lee S, Twardziok SO, "
        "Kanitz A, Wilm A, Holtgrewe M, Rahmann S, Nahnsen S, Köster J (2021). Sustainable data analysis with "
        "Snakemake. F1000Research 10, 33. doi:10.12688/f1000research.29032.2"
    ),
    "Mumford et al. 2012": (
        "Mumford JA, Turner BO, Ashby FG, Poldrack RA (2012). Deconvolving BOLD activation in event-related designs "
        "for multivoxel pattern classification analyses. NeuroImage 59, 2636–2643. doi:10.1016/j.neuroimage.2011.08.076"
    ),
    "Mutch and Lowe 2008": (
        "Mutch J, Lowe DG (2008). Object class recognition and localization using sparse features with limited "
        "receptive fields. International Journal of Computer Vision 80, 45–57."
    ),
    "Nathawani et al. 2016": "Nathawani D, Sharma T, Yang Y (2016). Neuroscience meets deep learning.",
    "Nichols and Holmes 2002": (
        "Nichols TE, Holmes AP (2002). Nonparametric permutation tests for functional neuroimaging: a primer with "
        "examples. Human Brain Mapping 15, 1–25. doi:10.1002/hbm.1058"
    ),
    "Nili et al. 2014": (
        "Nili H, Wingfield C, Walther A, Su L, Marslen-Wilson W, Kriegeskorte N (2014). A toolbox for representational "
        "similarity analysis. PLoS Computational Biology 10, e1003553. doi:10.1371/journal.pcbi.1003553"
    ),
    "Nunez-Elizalde et al. 2019": (
        "Nunez-Elizalde AO, Huth AG, Gallant JL (2019). Voxelwise encoding models with non-spherical multivariate "
        "normal priors. NeuroImage 197, 482–492. doi:10.1016/j.neuroimage.2019.04.012"
    ),
    "Oosterhof et al. 2011": (
        "Oosterhof NN, Wiestler T, Downing PE, Diedrichsen J (2011). A comparison of volume-based and surface-based "
        "multi-voxel pattern analysis. NeuroImage 56, 593–600. doi:10.1016/j.neuroimage.2010.04.270"
    ),
    "Power et al. 2012": (
        "Power JD, Barnes KA, Snyder AZ, Schlaggar BL, Petersen SE (2012). Spurious but systematic correlations in "
        "functional connectivity MRI networks arise from subject motion. NeuroImage 59, 2142–2154. "
        "doi:10.1016/j.neuroimage.2011.10.018"
    ),
    "Prince et al. 2022": (
        "Prince JS, Charest I, Kurzawski JW, Pyles JA, Tarr MJ, Kay KN (2022). Improving the accuracy of single-trial "
        "fMRI response estimates using GLMsingle. eLife 11, e77599. doi:10.7554/eLife.77599"
    ),
    "Ramakrishnan et al. 2014": (
        "Ramakrishnan K, et al. (2014). Visual dictionaries in the brain: comparing HMAX and BOW. IEEE International "
        "Conference on Multimedia and Expo."
    ),
    "Schütt et al. 2023": (
        "Schütt HH, Kipnis AD, Diedrichsen J, Kriegeskorte N (2023). Statistical inference on representational "
        "geometries. eLife 12, e82566. doi:10.7554/eLife.82566"
    ),
    "Smith and Nichols 2009": (
        "Smith SM, Nichols TE (2009). Threshold-free cluster enhancement: addressing problems of smoothing, threshold "
        "dependence and localisation in cluster inference. NeuroImage 44, 83–98. doi:10.1016/j.neuroimage.2008.03.061"
    ),
    "Stelzer et al. 2013": (
        "Stelzer J, Chen Y, Turner R (2013). Statistical inference and multiple testing correction in "
        "classification-based multi-voxel pattern analysis (MVPA): random permutations and cluster size control. "
        "NeuroImage 65, 69–82. doi:10.1016/j.neuroimage.2012.09.063"
    ),
    "Székely and Rizzo 2014": (
        "Székely GJ, Rizzo ML (2014). Partial distance correlation with methods for dissimilarities. The Annals of "
        "Statistics 42, 2382–2412. doi:10.1214/14-AOS1255"
    ),
    "Walther et al. 2016": (
        "Walther A, Nili H, Ejaz N, Alink A, Kriegeskorte N, Diedrichsen J (2016). Reliability of dissimilarity "
        "measures for multi-voxel pattern analysis. NeuroImage 137, 188–200. doi:10.1016/j.neuroimage.2015.12.012"
    ),
    "Westfall and Young 1993": (
        "Westfall PH, Young SS (1993). Resampling-Based Multiple Testing: Examples and Methods for p-Value "
        "Adjustment. Wiley."
    ),
}
